// Copies and fills on a compute engine. A work-item writes the 16 aligned bytes of the target that have its
// number, or as many of them as are inside.

static ulong item(void) {
    return (ulong)get_group_id(0) * get_local_size(0) + get_local_id(0);
}

kernel void copy(global uchar *to, global const uchar *from, long width, ulong toRow, ulong toSlice,
                 ulong fromRow, ulong fromSlice) {
    to += get_group_id(1) * toRow + get_group_id(2) * toSlice;
    from += get_group_id(1) * fromRow + get_group_id(2) * fromSlice;
    const long at = (long)(item() * 16 - ((ulong)to & 15));
    if (at < 0 || at + 16 > width) {
        for (long i = at < 0 ? 0 : at; i < at + 16 && i < width; ++i)
            to[i] = from[i];
    } else if (((ulong)(from + at) & 3) == 0) {
        *(global uint4 *)(to + at) = vload4(0, (global const uint *)(from + at));
    } else {
        *(global uint4 *)(to + at) = as_uint4(vload16(0, from + at));
    }
}

/// The same for one row, whose two addresses and width are multiples of 16.
kernel void copyAligned(global uint4 *to, global const uint4 *from, ulong items) {
    if (item() < items)
        to[item()] = from[item()];
}

/// p0 to p7 are the 128 bytes that belong at `to` rounded down to a multiple of 16, and after.
kernel void fill(global uchar *to, long width, uint4 p0, uint4 p1, uint4 p2, uint4 p3, uint4 p4, uint4 p5,
                 uint4 p6, uint4 p7) {
    const uint n = (uint)item();
    const uint4 first = n & 2 ? (n & 1 ? p3 : p2) : (n & 1 ? p1 : p0);
    const uint4 second = n & 2 ? (n & 1 ? p7 : p6) : (n & 1 ? p5 : p4);
    const uint4 words = n & 4 ? second : first;
    const long at = (long)(item() * 16 - ((ulong)to & 15));
    if (at >= 0 && at + 16 <= width) {
        *(global uint4 *)(to + at) = words;
        return;
    }
    for (long i = at < 0 ? 0 : at; i < at + 16 && i < width; ++i) {
        const uint b = (uint)(i - at);
        const uint word = b & 8 ? (b & 4 ? words.w : words.z) : (b & 4 ? words.y : words.x);
        to[i] = (uchar)(word >> (b & 3) * 8);
    }
}
