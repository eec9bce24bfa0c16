// The 32-bit MurmurHash3 of each record.
kernel void murmur(global uint *hashes, global const uint *records, int words, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint h = 0;
    for (int j = 0; j < words; j++) {
        h ^= rotate(records[i * words + j] * 0xcc9e2d51, 15u) * 0x1b873593;
        h = rotate(h, 13u) * 5 + 0xe6546b64;
    }
    h ^= 4 * words;
    h = (h ^ h >> 16) * 0x85ebca6b;
    h = (h ^ h >> 13) * 0xc2b2ae35;
    hashes[i] = h ^ h >> 16;
}
