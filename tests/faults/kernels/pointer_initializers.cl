//: 1 1 1 nadir
// Addresses within variables, in the initializers of others: of a member, of an odd byte, generic, and as a number.
typedef struct { int tag; constant char *text; constant uint *cell; } Entry;
constant uint cells[6] = {1, 2, 3, 0x0a0b0c04, 5, 6};
constant char word[] = "nadir";
constant Entry entries[2] = {{1, word + 1, cells + 2}, {2, (constant char *)cells + 13, &cells[5]}};
constant int *constant tags[2] = {&entries[0].tag, &entries[1].tag};
global uint counts[4] = {10, 20, 30, 40};
uint *global third = counts + 2;
global ulong second = (ulong)(counts + 1);
kernel void k(global uint *out, global const uint *in, uint n) {
    out[0] = *entries[n - 1].text; out[1] = *entries[n].text; out[2] = *entries[n - 1].cell; out[3] = *entries[n].cell;
    out[4] = *tags[n]; out[5] = *third; out[6] = *(global uint *)second;
}
kernel void expect(global uint *out, global const uint *in, uint n) { vstore8((uint8)('a', 0x0c, 3, 6, 2, 30, 20, 0), 0, out); }
