// Instanced meshes in one colour: the shadow pass, which keeps only depth, and wireframes.

#ifdef VERTEX

uniform mat4 view_projection;
uniform float cut;
in vec3 position;
in vec3 origin;
in vec4 rotation;

void main() {
    vec3 world = origin + rotate(rotation, position);
    gl_ClipDistance[0] = cut - world.y;
    gl_Position = view_projection * vec4(world, 1.0);
}

#else

uniform vec4 ink;
out vec4 fragment;

void main() {
    fragment = ink;
}

#endif
