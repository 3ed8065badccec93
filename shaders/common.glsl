// Put in front of every shader.

vec3 rotate(vec4 q, vec3 v) {
    vec3 twice = 2.0 * cross(q.xyz, v);
    return v + q.w * twice + cross(q.xyz, twice);
}

// Within one level in 255 of the sRGB curve, for three square roots in place of a power.
vec3 to_srgb(vec3 linear) {
    vec3 s1 = sqrt(clamp(linear, 0.0, 1.0)), s2 = sqrt(s1), s3 = sqrt(s2);
    return max(0.585122381 * s1 + 0.783140355 * s2 - 0.368262736 * s3, 0.0);
}

vec3 from_segment(vec3 point, vec3 start, vec3 run) {
    vec3 offset = point - start;
    return offset - run * clamp(dot(offset, run) / max(dot(run, run), 1e-12), 0.0, 1.0);
}

// `eye` is a point (w = 1), or for an orthographic view the direction toward the viewer (w = 0).
vec3 toward(vec4 eye, vec3 point) {
    return normalize(eye.xyz - point * eye.w);
}

// Four filtered taps give a soft edge; QUICK makes do with one. Outside the map, everything is lit.
float sunlit(sampler2DShadow map, vec3 place, float texel) {
#ifdef QUICK
    float lit = 4.0 * texture(map, place);
#else
    vec2 near = vec2(0.4, 1.0) * texel;
    float lit = texture(map, place + vec3(near, 0.0)) + texture(map, place - vec3(near, 0.0))
              + texture(map, place + vec3(-near.y, near.x, 0.0)) + texture(map, place + vec3(near.y, -near.x, 0.0));
#endif
    vec3 out_by = abs(place - 0.5);
    return max(max(out_by.x, out_by.y), out_by.z) > 0.5 ? 1.0 : lit / 4.0;
}

const vec3 SUN = vec3(0.78, 0.74, 0.66);
const vec3 SKY = vec3(0.42, 0.46, 0.54);
const vec3 GROUND = vec3(0.24, 0.23, 0.22);
