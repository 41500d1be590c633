kernel void squares(global uint *numbers) {
    uint i = get_global_id(0);
    numbers[i] = i * i;
}
