// Enciphers each block of two words.
kernel void xtea(global uint *blocks, constant uint *key, int rounds, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint a = blocks[2 * i], b = blocks[2 * i + 1], sum = 0;
    for (int round = 0; round < rounds; round++) {
        a += ((b << 4 ^ b >> 5) + b) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        b += ((a << 4 ^ a >> 5) + a) ^ (sum + key[sum >> 11 & 3]);
    }
    blocks[2 * i] = a;
    blocks[2 * i + 1] = b;
}
