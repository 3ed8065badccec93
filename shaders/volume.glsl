// Draws sets of pieces into a layer that keeps only the nearest surface: its colour, its outline's, and whose it is.

#ifdef VERTEX

uniform mat4 view_projection;
uniform vec4 eye;
uniform float pull;  // metres: its own car must not hide it, but a car in front should

in vec3 position;
in vec3 normal;
in vec3 origin;
in vec4 rotation;
in vec3 scale;
in vec4 colour;
in float mark;  // tells it from its neighbours, and gives its outline's width: see outline.glsl

out vec3 world;
out vec3 facing;
flat out vec4 tint;
flat out float owner;

void main() {
    world = origin + rotate(rotation, position * scale);
    facing = rotate(rotation, normal / scale);
    tint = colour;
    owner = mark / 255.0;
    gl_Position = view_projection * vec4(pulled(eye, world, pull), 1.0);
}

#else

uniform vec4 eye;
uniform vec3 lamp;

in vec3 world;
in vec3 facing;
flat in vec4 tint;
flat in float owner;
layout(location = 0) out vec4 fill;
layout(location = 1) out vec4 outline;

void main() {
    vec3 n = normalize(facing);
    float head_on = dot(n, toward(eye, world));
    float light = dot(n, lamp) * sign(head_on);
    float rim = 1.0 - abs(head_on);
    vec3 shaded = tint.rgb * (0.5 + 0.55 * light) + 0.4 * pow(max(light, 0.0), 5.0);
    fill = vec4(shaded, tint.a * (0.85 + 0.9 * rim * rim));
    outline = vec4(tint.rgb, owner);
}

#endif
