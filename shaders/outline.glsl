// Lays the volumes over the view, with a line wherever their owner changes.
// The alpha of `outlines` is the owner's mark, whose lowest two bits are the line's width in pixels.

#ifdef VERTEX

void main() {
    gl_Position = full_screen_corner(gl_VertexID);
}

#else

uniform sampler2D fills, outlines, depths;
uniform ivec2 corner;
uniform int samples;  // along each side of a pixel
uniform float scale;
out vec4 fragment;

void main() {
    vec4 sum = vec4(0.0);
    float nearest = 1.0;
    for (int k = 0; k < samples * samples; k++) {
        ivec2 pixel = (ivec2(gl_FragCoord.xy) - corner) * samples + ivec2(k & 1, k >> 1);
        vec4 outline = texelFetch(outlines, pixel, 0);
        if (outline.a == 0.0) continue;
        int weight = int(outline.a * 255.0 + 0.5) & 3;
        float width = max(float(weight), 1.0) * scale * float(samples);
        float is_edge = 0.0;
        for (int i = 0; i < 4; i++) {
            ivec2 other = pixel + ivec2(width * vec2(i == 0, i == 1) - width * vec2(i == 2, i == 3));
            is_edge += float(texelFetch(outlines, clamp(other, ivec2(0), textureSize(outlines, 0) - 1), 0).a != outline.a);
        }
        vec4 colour = is_edge > 0.0 ? vec4(outline.rgb, weight > 0 ? 1.0 : 0.4) : texelFetch(fills, pixel, 0);
        sum += vec4(colour.rgb * colour.a, colour.a);
        nearest = min(nearest, texelFetch(depths, pixel, 0).x);
    }
    if (sum.a == 0.0) discard;
    fragment = vec4(sum.rgb / sum.a, sum.a / float(samples * samples));
    gl_FragDepth = nearest;
}

#endif
