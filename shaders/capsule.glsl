// A translucent capsule with an outline, traced for each pixel of a box around it.

#ifdef VERTEX

uniform mat4 view_projection;
uniform vec4 eye;
uniform vec2 pixel;  // metres a pixel, at any distance and for each metre of distance

in vec3 corner;
in vec3 a;
in vec3 b;
in vec2 sizes;  // the radius in metres, and the outline in pixels
in vec4 colour;

out vec3 on_box;
flat out vec4 axis;
flat out vec4 run;
flat out vec4 tint;

void main() {
    float span = length(b - a);
    float metres = pixel.x + pixel.y * distance(eye.xyz, (a + b) / 2.0);
    vec3 z = span > 1e-6 ? (b - a) / span : vec3(0.0, 0.0, 1.0);
    vec3 x = normalize(cross(abs(z.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0), z));
    on_box = (corner.z < 0.0 ? a : b) + mat3(x, cross(z, x), z) * corner * (sizes.x + 2.0 * metres);
    axis = vec4(a, sizes.x);
    run = vec4(b - a, min(sizes.y, 0.5 + 0.06 * sizes.x / metres));
    tint = colour;
    // Drawn nearer than it is, so that its own car does not hide it but a car in front does.
    gl_Position = view_projection * vec4(pulled(eye, on_box, 1.0), 1.0);
}

#else

uniform vec4 eye;
uniform vec2 pixel;

in vec3 on_box;
flat in vec4 axis;
flat in vec4 run;
flat in vec4 tint;
out vec4 fragment;

void main() {
    // Seen along the ray, the capsule is a flat stadium and the ray is a point.
    vec3 ray = toward(eye, on_box);
    vec3 offset = on_box - axis.xyz;
    float miss = length(from_segment(offset - ray * dot(offset, ray), vec3(0.0), run.xyz - ray * dot(run.xyz, ray)));
    float inside = (axis.w - miss) / (pixel.x + pixel.y * dot(eye.xyz - axis.xyz - run.xyz / 2.0, ray));
    float edge = miss / max(axis.w, 1e-6);
    edge *= edge * edge;
    float fill = tint.a * (0.45 + 1.6 * edge * edge);
    float outline = clamp(run.w + 0.5 - inside, 0.0, 1.0);
    fragment = vec4(tint.rgb, clamp(inside + 0.5, 0.0, 1.0) * mix(fill, 0.95, run.w > 0.0 ? outline : 0.0));
}

#endif
