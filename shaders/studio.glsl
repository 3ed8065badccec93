// The studio that lights everything, and that paint and glass reflect. Put in front of every shader.

const vec3 SUN = vec3(0.62, 0.59, 0.54);
const vec3 SKY = vec3(0.66, 0.68, 0.72);
const vec3 GROUND = vec3(0.21, 0.21, 0.22);

// Returns the light that a matt surface gathers of the studio.
vec3 ambient(vec3 n) {
    return mix(GROUND, SKY, n.y * 0.5 + 0.5);
}

// Returns 1 within `half_width` of 0. A blur spreads it out and keeps its light.
float band(float x, float half_width, float blur) {
    return smoothstep(-blur, blur, x + half_width) - smoothstep(-blur, blur, x - half_width);
}

// Returns the light from one direction.
// There is a dark floor, a bright horizon, two long lights overhead, and four tall ones round the walls.
vec3 studio(vec3 way, float roughness) {
    float blur = 0.05 + 1.5 * roughness * roughness;
    vec3 walls = mix(vec3(0.95, 0.96, 1.0), vec3(0.16, 0.18, 0.22), smoothstep(-blur, 0.5 + blur, way.y));
    vec3 below = mix(GROUND * 0.25, GROUND * 1.5, smoothstep(0.0, 0.8, -way.y));
    float overhead = band(abs(way.x + 0.25 * way.z) - 0.36, 0.17, blur) * band(way.z - 0.25 * way.x, 0.74, blur);
    float tall = band(way.x * way.z + 0.22, 0.09, blur) * band(way.y - 0.2, 0.3, blur);
    float above = smoothstep(-blur, blur, way.y - 0.02);
    vec3 sharp = mix(below, walls + 3.6 * overhead * smoothstep(0.3 - blur, 0.5 + blur, way.y), above) + 1.5 * tall;
    return mix(sharp, ambient(way) * 1.15, smoothstep(0.35, 0.9, roughness));
}

// Returns the sRGB colour of some light.
// As in Khronos's neutral tone mapping: the veil that every surface mirrors is taken off, so that paint keeps
// its colour; and above a knee, light rolls off to white.
vec3 toned(vec3 light) {
    float least = min(min(min(light.r, light.g), light.b), 0.06);
    light -= 0.7 * (least - least * least / 0.12);
    float peak = max(max(light.r, light.g), light.b);
    float over = max(peak - 0.6, 0.0);
    float lost = over * over / (over + 0.4);
    return to_srgb(mix(light * (1.0 - lost / max(peak, 1e-6)), vec3(peak - lost), lost / (lost + 4.0)));
}
