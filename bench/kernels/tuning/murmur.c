static unsigned rotate(unsigned x, int bits) { return x << bits | x >> (32 - bits); }

void murmur(unsigned *restrict hashes, const unsigned *restrict records, int words, int n)
{
    for (int i = 0; i < n; i++) {
        unsigned h = 0;
        for (int j = 0; j < words; j++) {
            h ^= rotate(records[i * words + j] * 0xcc9e2d51, 15) * 0x1b873593;
            h = rotate(h, 13) * 5 + 0xe6546b64;
        }
        h ^= 4 * words;
        h = (h ^ h >> 16) * 0x85ebca6b;
        h = (h ^ h >> 13) * 0xc2b2ae35;
        hashes[i] = h ^ h >> 16;
    }
}
