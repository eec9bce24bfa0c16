/* Streams blocks as an audio thread would, and counts that thread's calls of the C allocator.
   Meanwhile another thread is in a build, which the test holds up until the file `go` exists. */
#include "counter.h"
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { FRAMES = 64, WARM_UP = 600, BLOCKS = 300 };

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static __thread int calls;

void *malloc(size_t size) { return ++calls, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return ++calls, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return ++calls, __libc_realloc(old, size); }
void free(void *block) { calls += block != NULL, __libc_free(block); }
int posix_memalign(void **block, size_t alignment, size_t size)
{
    return ++calls, !(*block = __libc_memalign(alignment, size));
}

static sem_t done;
static cl_kernel mix;
static cl_mem buffers[5];

static void CL_CALLBACK block_is_done(cl_event event, cl_int status, void *unused)
{
    assert(status == CL_COMPLETE && !clReleaseEvent(event) && !sem_post(&done));
}

static void stream(int blocks)
{
    const size_t frames = FRAMES;
    cl_int samples[FRAMES], mixed[FRAMES];
    while (blocks--) {
        const cl_int16 gains[2] = {{{blocks}}, {{1}}};
        cl_event written, read;
        for (int i = 0; i < FRAMES; i++) samples[i] = i;
        assert(!clEnqueueWriteBuffer(queue, buffers[0], CL_FALSE, 0, sizeof samples, samples, 0, NULL, &written));
        assert(!clEnqueueCopyBuffer(queue, buffers[0], buffers[1], 0, 0, sizeof samples, 0, NULL, NULL));
        for (int i = 2; i < 4; i++)
            assert(!clEnqueueFillBuffer(queue, buffers[i], &i, sizeof i, 0, sizeof samples, 0, NULL, NULL));
        for (int i = 0; i < 5; i++) assert(!clSetKernelArg(mix, i, sizeof(cl_mem), &buffers[i]));
        for (int i = 0; i < 2; i++) assert(!clSetKernelArg(mix, 5 + i, sizeof gains[i], &gains[i]));
        assert(!clEnqueueNDRangeKernel(queue, mix, 1, NULL, &frames, NULL, 1, &written, NULL));
        cl_int status;
        void *mapped = clEnqueueMapBuffer(queue, buffers[4], CL_FALSE, CL_MAP_READ, 0, 4, 0, NULL, NULL, &status);
        assert(!status && !clEnqueueUnmapMemObject(queue, buffers[4], mapped, 0, NULL, NULL));
        assert(!clEnqueueReadBuffer(queue, buffers[4], CL_FALSE, 0, sizeof mixed, mixed, 0, NULL, &read));
        assert(!clSetEventCallback(read, CL_COMPLETE, block_is_done, NULL));
        assert(!clReleaseEvent(written) && !clFlush(queue) && !sem_wait(&done));
        for (int i = 0; i < FRAMES; i++) assert(mixed[i] == i * blocks + i + 6);
    }
}

static cl_program build(const char *source)
{
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert(!clBuildProgram(built, 0, NULL, NULL, NULL, NULL));
    return built;
}

static void *build_slowly(void *unused) { return build("kernel void slow(void) {}"); }

int main(void)
{
    start_counting(1);
    assert(read_count() == 1 && !sem_init(&done, 0, 0));
    mix = clCreateKernel(
        build("kernel void mix(global int *a, global int *b, global int *c, global int *d, global int *out,"
              "                int16 p, int16 q) {"
              "    size_t i = get_global_id(0); out[i] = a[i] * p.s0 + b[i] * q.s0 + c[i] * d[i]; }"),
        "mix", NULL);
    for (int i = 0; i < 5; i++) buffers[i] = clCreateBuffer(context, 0, FRAMES * sizeof(cl_int), NULL, NULL);

    pthread_t builder;
    assert(!close(creat("hold", 0600)) && !pthread_create(&builder, NULL, build_slowly, NULL));
    while (access("held", F_OK)) usleep(1000);
    stream(WARM_UP);
    const int at_first = calls;
    stream(BLOCKS);
    const int in_steady_state = calls - at_first;
    assert(!close(creat("go", 0600)) && !pthread_join(builder, NULL));
    printf("%s at first, then %d\n", at_first ? "some" : "none", in_steady_state);
}
