#version 460
// Every kind of descriptor that is no block, and inputs that share locations or take several.
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) uniform sampler2DArray layers[];
layout(set = 0, binding = 1) uniform textureCube depths;
layout(set = 0, binding = 2) uniform samplerShadow comparing;
layout(set = 0, binding = 3) uniform utexture3D labels[6];
layout(set = 0, binding = 4) uniform sampler nearest;
layout(set = 1, binding = 0, rg16f) uniform image1D motion;
layout(set = 1, binding = 1) uniform isamplerBuffer offsets;
layout(set = 1, binding = 2, r32ui) uniform uimageBuffer hits;
layout(set = 1, binding = 3, input_attachment_index = 2) uniform subpassInput below;
layout(set = 1, binding = 4) uniform sampler2DMS samples;

layout(location = 0) in vec2 uv;
layout(location = 0, component = 3) in float fog;
layout(location = 1) flat in int index;
layout(location = 3) in Frame { mat3 axes; vec2 shifts[2]; } frame;
layout(location = 0) out vec4 colour;
layout(location = 2) out uvec4 label;

float shade(textureCube image, samplerShadow how) {
    return texture(samplerCubeShadow(image, how), vec4(frame.axes[2], fog));
}

void main() {
    colour = texture(layers[nonuniformEXT(index)], vec3(uv + frame.shifts[1], 1)) * shade(depths, comparing)
        + imageLoad(motion, index) + subpassLoad(below) + texelFetch(samples, ivec2(uv), 1);
    label = texture(usampler3D(labels[5], nearest), frame.axes[0]) + imageAtomicAdd(hits, texelFetch(offsets, 3).x, 1u);
}
