// Instanced meshes. TEXTURED samples an image, CUT keeps a range of its alpha, and ERROR paints by distance.

#ifdef VERTEX

uniform mat4 view_projection;
uniform float cut;

in vec3 position;
in vec3 normal;
in vec2 uv;
in vec4 colour;  // linear; alpha is how much of it the subject's paint replaces
in vec3 origin;
in vec4 rotation;
in vec3 paint;  // linear; negative for none

out vec3 world;
out vec3 facing;
out vec3 albedo;
#ifdef TEXTURED
out vec2 texel;
#endif
#ifdef ERROR
out vec3 local;
#endif

void main() {
    world = origin + rotate(rotation, position);
    facing = rotate(rotation, normal);
    albedo = mix(colour.rgb, paint, paint.r < 0.0 ? 0.0 : colour.a);
#ifdef TEXTURED
    texel = vec2(uv.x, 1.0 - uv.y);
#endif
#ifdef ERROR
    local = position;
#endif
    gl_ClipDistance[0] = cut - world.y;
    gl_Position = view_projection * vec4(world, 1.0);
}

#else

uniform vec4 eye;
uniform vec3 sun;
uniform mat4 to_shadow;
uniform sampler2DShadow shadow_map;
uniform vec2 shadow_texel;  // in the map, and in metres
uniform vec3 finish;        // specular, shininess, opacity
uniform vec3 emissive;

in vec3 world;
in vec3 facing;
in vec3 albedo;
out vec4 fragment;

#ifdef TEXTURED
uniform sampler2D image;
uniform vec2 alpha_range;
in vec2 texel;
#endif

#ifdef ERROR
// A row for each: a capsule's start and radius; the vector to its end, and 0. Or a count there, then planes.
uniform sampler2D pieces;
uniform float error_range;
uniform vec3 error_colours[3];  // inside, on the surface, outside
in vec3 local;

vec3 error_colour() {
    float outside = 1e9;
    for (int row = 0; row < textureSize(pieces, 0).y; row++) {
        vec4 start = texelFetch(pieces, ivec2(0, row), 0), run = texelFetch(pieces, ivec2(1, row), 0);
        float beyond = run.w > 0.0 ? -1e9 : length(from_segment(local, start.xyz, run.xyz)) - start.w;
        for (int i = 0; i < int(run.w); i++)
            beyond = max(beyond, dot(texelFetch(pieces, ivec2(2 + i, row), 0), vec4(local, -1.0)));
        outside = min(outside, beyond);
    }
    return mix(error_colours[1], outside < 0.0 ? error_colours[0] : error_colours[2], min(abs(outside) / error_range, 1.0));
}
#endif

void main() {
    vec3 view = toward(eye, world);
    // Files disagree on winding, so the side that is seen is the outside.
    vec3 flat_normal = cross(dFdx(world), dFdy(world));
    vec3 n = normalize(dot(facing, flat_normal) < 0.0 ? -facing : facing);
#ifdef ERROR
    fragment = vec4(error_colour() * (0.72 + 0.28 * max(dot(n, view), 0.0)), finish.z);
#else
    vec4 base = vec4(albedo, finish.z);
#ifdef TEXTURED
    vec4 sampled = texture(image, texel);
    base *= sampled;
#ifdef CUT
    if (sampled.a < alpha_range.x || sampled.a > alpha_range.y) discard;
#endif
#endif
    vec3 place = (to_shadow * vec4(world + n * shadow_texel.y * 2.0, 1.0)).xyz;
    float light = max(dot(n, sun), 0.0) * sunlit(shadow_map, place, shadow_texel.x);
    float head_on = max(dot(n, view), 0.0), grazing = (1.0 - head_on) * (1.0 - head_on);
    vec3 diffuse = base.rgb * (mix(GROUND, SKY, n.y * 0.5 + 0.5) + 0.16 * head_on + SUN * light);
    // Schlick's fraction, squared, stands in for the power of Blinn and Phong at a fraction of its cost.
    float halfway = max(dot(n, normalize(sun + view)), 0.0), lobe = halfway / (halfway + finish.y * 0.7 * (1.0 - halfway));
    float highlight = lobe * lobe * light * min(0.3 + finish.y / 64.0, 2.0);
    vec3 mirrored = mix(GROUND * 0.4, SKY * 2.0, smoothstep(-0.1, 0.5, reflect(-view, n).y));
    vec3 gloss = finish.x * (SUN * highlight + mirrored * (0.04 + 0.4 * grazing * grazing));
    fragment = vec4(to_srgb(diffuse + gloss + emissive), min(base.a + gloss.g * 0.5, 1.0));
#endif
}

#endif
