#version 460
#define NUMBER gl_PrimitiveID + 1
#include "domains.glsl"
