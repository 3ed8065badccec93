// The checkered top of the table, and its rim.

#ifdef VERTEX

uniform mat4 view_projection;
uniform mat4 to_shadow;
uniform vec3 size;
uniform float square;
in vec3 corner;
out vec2 squares;
out vec3 place;

void main() {
    vec4 world = vec4(corner * size, 1.0);
    squares = world.xz / (2.0 * square);
    place = (to_shadow * world).xyz;
    gl_Position = view_projection * world;
}

#else

uniform sampler2DShadow shadow_map;
uniform vec2 shadow_texel;
uniform vec3 sun;
in vec2 squares;
in vec3 place;
out vec4 fragment;

void main() {
#ifdef RIM
    fragment = vec4(0.42, 0.43, 0.46, 1.0);
#else
    // A triangle wave, clipped to a pixel's width, is a square wave without jagged edges.
    vec2 wave = clamp((abs(fract(squares - 0.25) - 0.5) - 0.25) * 2.0 / (fwidth(squares) + 1e-6), -1.0, 1.0);
    float albedo = 0.43 + 0.055 * wave.x * wave.y;
    fragment = vec4(to_srgb(albedo * (SKY + SUN * sun.y * sunlit(shadow_map, place, shadow_texel.x))), 1.0);
#endif
}

#endif
