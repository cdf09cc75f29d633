// The position of a `struct vertex` of picture.h.
vec4 position_of(vec4 place)
{
    return vec4(place.xy / vec2(32, 24) - 1, place.z, 1) * place.w;
}

// The flags of one of the nine shading rates, as rates.c numbers them.
int nth_rate(int n)
{
    return n % 3 << 2 | n / 3 % 3;
}
