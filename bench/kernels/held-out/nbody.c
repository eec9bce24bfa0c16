#include <math.h>

typedef struct { float x, y, z, w; } quad;

void nbody(quad *restrict accelerations, const quad *restrict bodies, float softening, int n)
{
    for (int i = 0; i < n; i++) {
        quad own = bodies[i], sum = {0, 0, 0, 0};
        for (int j = 0; j < n; j++) {
            float x = bodies[j].x - own.x, y = bodies[j].y - own.y, z = bodies[j].z - own.z;
            float inverse = 1 / sqrtf(x * x + y * y + z * z + softening);
            float pull = bodies[j].w * inverse * inverse * inverse;
            sum.x += x * pull;
            sum.y += y * pull;
            sum.z += z * pull;
        }
        accelerations[i] = sum;
    }
}
