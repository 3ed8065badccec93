// Instanced meshes in one colour: the shadow pass, which keeps only depth, and wireframes.

#ifdef VERTEX

uniform mat4 view_projection;
in vec3 position;
in vec3 origin;
in vec4 rotation;

void main() {
    gl_Position = view_projection * vec4(origin + rotate(rotation, position), 1.0);
}

#else

uniform vec4 ink;
out vec4 fragment;

void main() {
    fragment = ink;
}

#endif
