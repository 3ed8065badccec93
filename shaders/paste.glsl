// Puts a view that was drawn earlier on the screen, with its depths.

#ifdef VERTEX

void main() {
    gl_Position = full_screen_corner(gl_VertexID);
}

#else

uniform sampler2D image, depths;
uniform ivec2 corner;
out vec4 fragment;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy) - corner;
    fragment = vec4(texelFetch(image, pixel, 0).rgb, 1.0);
    gl_FragDepth = texelFetch(depths, pixel, 0).x;
}

#endif
