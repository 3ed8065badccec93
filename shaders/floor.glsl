// The top of the table or the studio's floor, with faint lines that fade with distance; or the table's RIM.

#ifdef VERTEX

uniform mat4 view_projection, to_sun;
uniform vec3 size, middle;
uniform vec3 grid;  // where a line crosses another, and the metres between lines
in vec3 corner;
out vec2 squares;
out vec3 place;

void main() {
    vec4 world = vec4(middle + corner * size, 1.0);
    squares = (world.xz - grid.xy) / grid.z;
    place = (to_sun * world).xyz;
    gl_Position = view_projection * world;
}

#else

uniform sampler2DShadow sun_map;
uniform sampler2D shade, depths;
uniform vec3 tone;  // sRGB, in full light
uniform float lines;
in vec2 squares;
in vec3 place;
out vec4 fragment;

void main() {
#ifdef RIM
    fragment = vec4(tone * 0.62, 1.0);
#else
#ifdef QUICK
    float light = 0.68 + 0.32 * lit(sun_map, place);
#else
    vec2 seen = shade_at(shade, depths, gl_FragCoord.xyz);
    float light = sqrt(0.66 * seen.x + 0.34 * seen.y * (0.5 + 0.5 * seen.x));
#endif
    vec2 pixel = fwidth(squares);
    vec2 on_line = max(1.0 - abs(fract(squares - 0.5) - 0.5) / pixel, 0.0) * max(1.0 - 12.0 * pixel, 0.0);
    fragment = vec4(tone * light * (1.0 - lines * max(on_line.x, on_line.y)), 1.0);
#endif
}

#endif
