// Instanced meshes, in glTF's metallic-roughness model with a clear coat.
// TEXTURED samples an image, ALPHA_TESTED keeps a range of its alpha, and MAPPED adds the material's maps.
// QUICK is a cheap likeness, ERROR paints by the distance to the pieces, and PLAIN is one colour.
// WHEELS steers and spins the vertices that belong to a wheel.

#ifdef VERTEX

uniform mat4 view_projection;
uniform float cut = 1e30;  // the height above which scenery is clipped away

in vec3 position;
in vec3 normal;
in vec2 uv;
in vec4 colour;  // linear; alpha is how much of it the subject's paint replaces
in vec3 origin;
in vec4 rotation;
in vec3 scale;
in vec3 paint;  // linear; negative for none

out vec3 world;
out vec3 facing;
out vec3 albedo;
out vec2 texel;
out vec3 local;

#ifdef WHEELS

in vec4 hub;  // of the vertex's wheel, and its radius, which is 0 for the body
in vec4 axle;  // its direction as it was saved, and how far ahead of the rear axle it is if it steers
in vec2 reading;  // the metres that the subject has rolled, and the curvature of its path

const float FULL_LOCK = 0.7;  // radians

vec4 turn_about(vec3 axis, float angle) {
    return vec4(axis * sin(0.5 * angle), cos(0.5 * angle));
}

// Spins a vertex about its wheel's axle, and steers it so that all wheels circle one point (Ackermann).
void turn_wheel(inout vec3 point, inout vec3 direction) {
    if (hub.w == 0.0 || reading == vec2(0.0)) {
        return;
    }
    float steering = atan(reading.y * axle.w / max(1.0 - reading.y * hub.x, 0.1));
    float saved_steering = axle.w == 0.0 ? 0.0 : atan(-axle.z / axle.x);
    vec4 steer = turn_about(vec3(0.0, 1.0, 0.0), clamp(steering, -FULL_LOCK, FULL_LOCK) - saved_steering);
    vec4 spin = turn_about(axle.xyz, mod(reading.x / hub.w, radians(360.0)));
    point = hub.xyz + rotate(steer, rotate(spin, point - hub.xyz));
    direction = rotate(steer, rotate(spin, direction));
}

#endif

void main() {
    vec3 point = position;
    vec3 direction = normal;
#ifdef WHEELS
    turn_wheel(point, direction);
#endif
    world = origin + rotate(rotation, point * scale);
    facing = rotate(rotation, direction / scale);
    albedo = mix(colour.rgb, paint, paint.r < 0.0 ? 0.0 : colour.a);
    texel = vec2(uv.x, 1.0 - uv.y);
    local = position * scale;
    gl_ClipDistance[0] = cut - world.y;
    gl_Position = view_projection * vec4(world, 1.0);
}

#else

uniform vec4 eye, ink;
uniform vec3 sun, glow;
uniform vec4 material;  // roughness, metal, coat, and the coat's roughness
uniform float opacity, relief;
uniform vec2 alpha_range;
uniform sampler2D image, surface_map, normal_map, glow_map;
uniform sampler2D shade, depths;  // how much of the sky and of the sun each pixel sees
uniform sampler2DShadow sun_map;
uniform mat4 to_sun, to_world;
uniform float sun_texel, reach;  // in metres

in vec3 world;
in vec3 facing;
in vec3 albedo;
in vec2 texel;
in vec3 local;
out vec4 fragment;

#ifdef ERROR
// A row for each piece. A capsule's first texel holds its start and radius, and its second the vector to its end.
// A box or a hull has its number of planes in the alpha of the second texel, and then a texel for each plane.
uniform sampler2D pieces;
uniform float error_range;
uniform vec3 error_colours[3];  // inside, on the surface, outside

// Returns the colour for this fragment's signed distance to the nearest piece.
vec3 error_colour() {
    float outside = 1e9;
    for (int row = 0; row < textureSize(pieces, 0).y; row++) {
        vec4 start = texelFetch(pieces, ivec2(0, row), 0);
        vec4 run = texelFetch(pieces, ivec2(1, row), 0);
        float beyond = run.w > 0.0 ? -1e9 : length(from_segment(local, start.xyz, run.xyz)) - start.w;
        for (int i = 0; i < int(run.w); i++)
            beyond = max(beyond, dot(texelFetch(pieces, ivec2(2 + i, row), 0), vec4(local, -1.0)));
        outside = min(outside, beyond);
    }
    return mix(error_colours[1], outside < 0.0 ? error_colours[0] : error_colours[2], min(abs(outside) / error_range, 1.0));
}
#endif

// Returns the normal as the normal map tilts it. Tangents come from derivatives, so files need bring none.
vec3 bumped(vec3 n) {
    vec3 across = cross(dFdy(world), n);
    vec3 down = cross(n, dFdx(world));
    float side = sign(dot(dFdx(world), across));
    vec3 u = across * dFdx(texel).x + down * dFdy(texel).x;
    vec3 v = across * dFdx(texel).y + down * dFdy(texel).y;
    vec3 bump = texture(normal_map, texel).xyz * 2.0 - 1.0;
    vec3 tilt = u / (length(u) + 1e-20) * bump.x - v / (length(v) + 1e-20) * bump.y;
    return normalize(n * max(bump.z, 0.1) + side * relief * tilt);
}

// Returns the share of the studio that is mirrored, by Karis's fit to the split sum (2014).
vec3 mirroring(vec3 head_on_share, float roughness, float head_on) {
    vec4 r = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    vec2 terms = vec2(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * head_on)) * r.x + r.y) + r.zw;
    return head_on_share * terms.x + terms.y;
}

// Returns what a surface mirrors: the studio, and the sun as a GGX lobe.
vec3 mirrored(vec3 n, vec3 view, float roughness, vec2 seen) {
    float width = max(roughness * roughness, 0.012);
    float halfway = max(dot(n, normalize(sun + view)), 0.0);
    float lobe = width / (halfway * halfway * (width * width - 1.0) + 1.0);
    return studio(reflect(-view, n), roughness) * seen.x + SUN * min(lobe * lobe / 4.0, 60.0) * max(dot(n, sun), 0.0) * seen.y;
}

// Returns how far the surface at a neighbouring pixel lies behind this fragment, in metres.
float drop_to(ivec2 way, vec3 view) {
    ivec2 size = textureSize(depths, 0);
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + way, ivec2(0), size - 1);
    vec4 place = to_world * vec4(vec3((vec2(pixel) + 0.5) / vec2(size), texelFetch(depths, pixel, 0).x) * 2.0 - 1.0, 1.0);
    return dot(world - place.xyz / place.w, view);
}

// Returns the share of its light that a fragment keeps. A grey surface is as grey as the studio and the table,
// so it gets a dark contour where the depth breaks off.
float contour(vec3 colour, vec3 view) {
    float brightest = max(colour.r, max(colour.g, colour.b));
    float dimmest = min(colour.r, min(colour.g, colour.b));
    if (brightest < 0.1 || dimmest < 0.7 * brightest) return 1.0;
    // On a plane the drops to either side cancel, however steeply it is seen.
    float across = drop_to(ivec2(1, 0), view) + drop_to(ivec2(-1, 0), view);
    float down = drop_to(ivec2(0, 1), view) + drop_to(ivec2(0, -1), view);
    return mix(1.0, 0.2, smoothstep(0.3 * reach, reach, max(across, down)));
}

void main() {
    vec4 base = vec4(albedo, opacity);
#ifdef TEXTURED
    vec4 sampled = texture(image, texel);
    base *= sampled;
#endif
    vec3 view = toward(eye, world);
    // Files disagree on winding, so the side that is seen is the outside.
    vec3 n = normalize(dot(facing, cross(dFdx(world), dFdy(world))) < 0.0 ? -facing : facing);
#if defined(PLAIN)
    fragment = ink;
#elif defined(ERROR)
    fragment = vec4(error_colour() * (0.72 + 0.28 * max(dot(n, view), 0.0)), opacity);
#elif defined(QUICK)
    float light = max(dot(n, sun), 0.0) * lit(sun_map, (to_sun * vec4(world + n * sun_texel * 2.0, 1.0)).xyz);
    float grazing = 1.0 - max(dot(n, view), 0.0);
    grazing *= grazing;
    float gloss = (0.04 + 0.3 * grazing * grazing) * (1.0 - material.x + material.z) * (0.6 + 0.4 * n.y);
    fragment = vec4(toned(base.rgb * (ambient(n) * 0.92 + SUN * light) + gloss + glow), min(base.a + gloss, 1.0));
#else
    vec2 seen = alpha_range.y < 1.0 || opacity < 0.94 ? vec2(1.0) : shade_at(shade, depths, gl_FragCoord.xyz);
    vec3 surface = vec3(1.0, material.xy);
    vec3 emitted = glow;
    vec3 coat_normal = n;
#ifdef MAPPED
    surface *= texture(surface_map, texel).rgb;
    emitted *= texture(glow_map, texel).rgb;
    n = bumped(n);
#endif
    // Where the normal turns fast from pixel to pixel, a sharp reflection would sparkle.
    float spread = min(0.7 * length(fwidth(n)), 0.35);
    float roughness = max(surface.y, spread);
    seen.x *= surface.x;
    vec3 share = mirroring(mix(vec3(0.04), base.rgb, surface.z), roughness, abs(dot(n, view)));
    vec3 matt = base.rgb * (1.0 - surface.z) * (1.0 - share) * (ambient(n) * seen.x + SUN * max(dot(n, sun), 0.0) * seen.y);
    vec3 shine = share * mirrored(n, view, roughness, seen);
    float coat_roughness = max(material.w, spread);
    float coat = material.z * mirroring(vec3(0.04), coat_roughness, abs(dot(coat_normal, view))).x;
    shine = mix(shine, mirrored(coat_normal, view, coat_roughness, seen), coat);
    // Glass keeps all of its reflection, however clear it is.
    float alpha = mix(base.a, 1.0, min(max(share.g + coat, shine.g), 1.0) * step(0.02, base.a));
    if (base.a == 1.0) matt *= contour(base.rgb, view);
    fragment = vec4(toned(((matt * (1.0 - coat) + emitted) * base.a + shine) / max(alpha, 0.01)), alpha);
#endif
#if defined(TEXTURED) && defined(ALPHA_TESTED)
    if (sampled.a < alpha_range.x || sampled.a > alpha_range.y) discard;
#endif
}

#endif
