// This is put in front of every shader. Positions are relative to the camera's target, to keep their digits.

// Returns a vector turned by a unit quaternion.
vec3 rotate(vec4 q, vec3 v) {
    vec3 twice = 2.0 * cross(q.xyz, v);
    return v + q.w * twice + cross(q.xyz, twice);
}

// Returns the sRGB colour to within one level in 255, with three square roots in place of a power.
vec3 to_srgb(vec3 linear) {
    vec3 s1 = sqrt(clamp(linear, 0.0, 1.0));
    vec3 s2 = sqrt(s1);
    vec3 s3 = sqrt(s2);
    return max(0.585122381 * s1 + 0.783140355 * s2 - 0.368262736 * s3, 0.0);
}

// Returns the vector to a point from the nearest point of a segment.
vec3 from_segment(vec3 point, vec3 start, vec3 run) {
    vec3 offset = point - start;
    return offset - run * clamp(dot(offset, run) / max(dot(run, run), 1e-12), 0.0, 1.0);
}

// Returns the direction from a point toward the viewer.
// `eye` is a point (w = 1), or for an orthographic view the direction toward the viewer (w = 0).
vec3 toward(vec4 eye, vec3 point) {
    return normalize(eye.xyz - point * eye.w);
}

// Returns a point moved toward the viewer by some metres, which leaves it where it is on the screen.
vec3 pulled(vec4 eye, vec3 point, float metres) {
    return point + toward(eye, point) * (eye.w > 0.0 ? min(metres, 0.5 * distance(eye.xyz, point)) : metres);
}

// Returns how much of a light reaches a place in its shadow map. Outside the map, everything is lit.
float lit(sampler2DShadow map, vec3 place) {
    vec3 out_by = abs(place - 0.5);
    return max(max(out_by.x, out_by.y), out_by.z) > 0.5 ? 1.0 : texture(map, place);
}

// Returns how much of the sky and of the sun a fragment sees. At an edge, the pixel's middle may lie on
// another surface than the fragment, so the neighbour with the nearest depth is read.
vec2 shade_at(sampler2D shade, sampler2D depths, vec3 fragment) {
    ivec2 best = ivec2(fragment.xy);
    ivec2 last = textureSize(depths, 0) - 1;
    float least = abs(texelFetch(depths, best, 0).x - fragment.z);
    for (int i = 0; i < 4; i++) {
        ivec2 other = clamp(ivec2(fragment.xy) + ivec2(i == 0, i == 1) - ivec2(i == 2, i == 3), ivec2(0), last);
        float miss = abs(texelFetch(depths, other, 0).x - fragment.z);
        if (miss < least) {
            best = other;
            least = miss;
        }
    }
    return texelFetch(shade, best, 0).xy;
}

// Returns a corner of one triangle that covers the viewport.
vec4 full_screen_corner(int vertex) {
    return vec4(vec2(vertex & 1, vertex >> 1) * 4.0 - 1.0, 0.0, 1.0);
}
