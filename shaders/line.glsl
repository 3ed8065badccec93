// Lines of any width with round ends, as quads, since core profiles have no wide lines. A dot has no length.

#ifdef VERTEX

uniform mat4 view_projection;
uniform vec2 viewport;
uniform float scale;
uniform bool has_depth;

in vec2 corner;
in vec3 a;
in vec3 b;
in float width;
in vec4 colour;

out vec2 place;
flat out vec2 extent;
flat out vec4 tint;

void main() {
    vec4 p = view_projection * vec4(a, 1.0);
    vec4 q = view_projection * vec4(b, 1.0);
    // Cut at the near plane: behind the eye, the projection turns inside out.
    float p_near = p.z + p.w;
    float q_near = q.z + q.w;
    vec4 cut = mix(p, q, p_near / (p_near - q_near + 1e-20));
    if (p_near < 0.0) p = cut;
    if (q_near < 0.0) q = cut;
    vec2 run = (q.xy / q.w - p.xy / p.w) * viewport / 2.0;
    extent = vec2(length(run), width * scale / 2.0);
    vec2 along = extent.x > 1e-3 ? run / extent.x : vec2(1.0, 0.0);
    vec2 reach = corner * (extent.y + 1.0);
    vec4 end = corner.x < 0.0 ? p : q;
    place = reach + vec2(corner.x < 0.0 ? 0.0 : extent.x, 0.0);
    tint = colour;
    vec2 shift = (along * reach.x + vec2(-along.y, along.x) * reach.y) * 2.0 / viewport;
    float depth = has_depth ? end.z / end.w : 0.0;
    gl_Position = vec4(end.xy / end.w + shift, max(p_near, q_near) < 0.0 ? 2.0 : depth, 1.0);
}

#else

in vec2 place;
flat in vec2 extent;
flat in vec4 tint;
out vec4 fragment;

void main() {
    float miss = length(vec2(place.x - clamp(place.x, 0.0, extent.x), place.y));
    fragment = vec4(tint.rgb, tint.a * clamp(extent.y + 0.5 - miss, 0.0, 1.0));
}

#endif
