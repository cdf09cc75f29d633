#version 460
#define NUMBER 1
#include "domains.glsl"
