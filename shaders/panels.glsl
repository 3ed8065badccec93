// Dear ImGui's triangles.

#ifdef VERTEX

uniform vec2 display;
in vec2 position;
in vec2 uv;
in vec4 colour;
out vec2 texel;
out vec4 tint;

void main() {
    texel = uv;
    tint = colour;
    gl_Position = vec4((position / display * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}

#else

uniform sampler2D image;
in vec2 texel;
in vec4 tint;
out vec4 fragment;

void main() {
    fragment = tint * texture(image, texel);
}

#endif
