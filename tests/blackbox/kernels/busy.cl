// Kernels whose time is in proportion to `rounds`. Tests know the lines of the loops.

kernel void first(global uint *out, uint rounds) {
    uint x = get_global_id(0);
    for (uint i = 0; i < rounds; i++)
        x = (x ^ x >> 7) * 2654435761u + i;
    out[get_global_id(0)] = x;
}

kernel void second(global uint *out, uint rounds) {
    uint x = get_global_id(0);
    for (uint i = 0; i < rounds; i++)
        x = (x ^ x >> 7) * 2246822519u + i;
    out[get_global_id(0)] = x;
}
