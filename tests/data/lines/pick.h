inline float pick(global const float *from, uint index) {
    return from[index];
}
