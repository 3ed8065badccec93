// Screen-space ambient occlusion (SSAO) and soft shadows: how much of the sky and of the sun each pixel sees.
// Each of 4 by 4 pixels turns its samples another way, and the BLUR that follows averages them.

#ifdef VERTEX

void main() {
    gl_Position = full_screen_corner(gl_VertexID);
}

#else

uniform sampler2D depths, shade;
uniform sampler2DShadow sun_map, sky_map;
uniform mat4 to_world, to_sun, to_sky;
uniform vec3 sun;
uniform float reach, sun_texel;  // metres: how far things shade each other
out vec2 fragment;

const int SAMPLES = 10;
const float GOLDEN_ANGLE = 2.39996;  // spreads the samples evenly over a disc

// Returns the position of the surface that a pixel shows.
vec3 place_at(ivec2 pixel) {
    ivec2 size = textureSize(depths, 0);
    pixel = clamp(pixel, ivec2(0), size - 1);
    float depth = texelFetch(depths, pixel, 0).x;
    vec4 place = to_world * vec4(vec3((vec2(pixel) + 0.5) / vec2(size), depth) * 2.0 - 1.0, 1.0);
    return place.xyz / place.w;
}

// Returns the step to the neighbour that is more likely on the same surface.
vec3 slope(ivec2 pixel, vec3 here, ivec2 way) {
    vec3 ahead = place_at(pixel + way) - here;
    vec3 behind = here - place_at(pixel - way);
    float forth = dot(ahead, ahead);
    float back = dot(behind, behind);
    return back == 0.0 || (forth > 0.0 && forth < back) ? ahead : behind;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    fragment = vec2(1.0);
    if (texelFetch(depths, pixel, 0).x == 1.0) return;
    vec3 here = place_at(pixel);
    vec3 across = slope(pixel, here, ivec2(1, 0));
    vec3 up = slope(pixel, here, ivec2(0, 1));
    vec3 n = normalize(cross(across, up));
    float metres = min(length(across), length(up));
#ifdef BLUR
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 16; i++) {
        ivec2 other = clamp(pixel + ivec2(i & 3, i >> 2) - 2, ivec2(0), textureSize(depths, 0) - 1);
        float weight = max(1.0 - abs(dot(place_at(other) - here, n)) / (4.0 * metres), 1e-3);
        sum += vec3(texelFetch(shade, other, 0).xy, 1.0) * weight;
    }
    fragment = sum.xy / sum.z;
#else
    int cell = (pixel.x & 3) + 4 * (pixel.y & 3);
    float hidden = 0.0;
    float sky = 0.0;
    float sunlight = 0.0;
    vec3 tangent = normalize(cross(n, abs(n.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    for (int i = 0; i < SAMPLES; i++) {
        float rank = float(16 * i + (cell * 7 & 15)) + 0.5;
        float out_by = rank / float(16 * SAMPLES);
        vec2 way = vec2(cos(GOLDEN_ANGLE * rank), sin(GOLDEN_ANGLE * rank));
        vec3 to_other = place_at(pixel + ivec2(way * (1.5 + out_by * min(reach / metres, 150.0)))) - here;
        float apart = length(to_other);
        hidden += max(dot(to_other, n) / (apart + 1e-9) - 0.18, 0.0) * clamp(2.0 - apart / reach, 0.0, 1.0);
        vec3 aside = (tangent * way.x + cross(n, tangent) * way.y) * sqrt(out_by);
        sky += lit(sky_map, (to_sky * vec4(here + 1.7 * reach * aside + n * (0.25 * reach + 4.0 * sun_texel), 1.0)).xyz);
        float soft = max(reach * mix(0.06, 0.3, n.y * n.y), sun_texel);
        sunlight += lit(sun_map, (to_sun * vec4(here + aside * soft + n * (0.3 * soft + 2.0 * sun_texel), 1.0)).xyz);
    }
    float open = max(1.0 - 1.9 * hidden / float(SAMPLES), 0.0) * mix(1.0, sky / float(SAMPLES), 0.85 * max(n.y, 0.0));
    fragment = vec2(0.06 + 0.94 * open, sunlight / float(SAMPLES));
#endif
}

#endif
