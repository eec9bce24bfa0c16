/* Computes the spectrogram of a signal with OpenCL, checks it on the host and draws it.
 *
 *     cc spectrogram.c -o spectrogram -lOpenCL -lm && ./spectrogram spectrogram.cl
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <complex.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    RATE = 16000,
    POINTS = 256,
    BINS = POINTS / 2,
    HOP = 64,
    FRAMES = 1008,
    SAMPLES = (FRAMES - 1) * HOP + POINTS,
    COLUMNS = 72,
    ROWS = 16,
};

static float signal[SAMPLES];
static float magnitudes[FRAMES][BINS];

/* A rising sweep, a siren, and a low beep twice a second. */
static void synthesise(void)
{
    for (int i = 0; i < SAMPLES; i++) {
        double t = (double)i / RATE;
        double sweep = sin(2 * M_PI * (1200 * t + 780 * t * t));
        double siren = sin(2 * M_PI * 4800 * t + 2400 * sin(2 * M_PI * 0.6 * t));
        double beep = sin(2 * M_PI * 625 * t) * pow(fmax(0, sin(2 * M_PI * 2 * t)), 2);
        signal[i] = 0.5 * sweep + 0.1 * siren + 0.3 * beep;
    }
}

static void check(cl_int status, const char *action)
{
    if (status != CL_SUCCESS)
        errx(1, "OpenCL error %d while %s", status, action);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Prints the time since `start`, and returns the present. */
static double lap(const char *step, double start)
{
    printf("  %-24s %8.2f ms\n", step, 1e3 * (now() - start));
    return now();
}

static cl_device_id first_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "looking for a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "looking for a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking its name");
    printf("%d transforms of %d points on %s\n", FRAMES, POINTS, name);
    return device;
}

static cl_program build(cl_context context, cl_device_id device, const char *path)
{
    char *source = NULL;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &(size_t){0}, '\0', file) < 0)
        err(1, "cannot read %s", path);
    fclose(file);

    cl_int status;
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);
    check(status, "creating the program");
    free(source);

    char options[64];
    snprintf(options, sizeof options, "-D POINTS=%d -D HOP=%d", POINTS, HOP);
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (status != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    check(status, "building the program");
    return program;
}

static cl_mem make_buffer(cl_context context, size_t size, void *contents)
{
    cl_int status;
    cl_mem_flags flags = contents ? CL_MEM_COPY_HOST_PTR : 0;
    cl_mem buffer = clCreateBuffer(context, flags, size, contents, &status);
    check(status, "creating a buffer");
    return buffer;
}

/* Runs a kernel whose arguments are `buffers`, a list that ends with NULL. */
static void run(cl_command_queue queue, cl_program program, const char *name, size_t items,
                const cl_mem *buffers)
{
    const size_t group = BINS;
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "creating a kernel");
    for (cl_uint i = 0; buffers[i]; i++)
        check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]), "setting an argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL),
          "launching a kernel");
    check(clFinish(queue), "running a kernel");
    clReleaseKernel(kernel);
}

static void offload(const char *kernel_path)
{
    cl_int status;
    double time = now();
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating the context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating the queue");
    time = lap("open the device", time);

    cl_program program = build(context, device, kernel_path);
    time = lap("build the kernels", time);

    cl_mem input = make_buffer(context, sizeof signal, signal);
    cl_mem output = make_buffer(context, sizeof magnitudes, NULL);
    cl_mem roots = make_buffer(context, POINTS * sizeof(cl_float2), NULL);
    run(queue, program, "make_roots", POINTS, (cl_mem[]){roots, NULL});
    time = lap("send the signal", time);

    run(queue, program, "transform", FRAMES * BINS, (cl_mem[]){output, input, roots, NULL});
    time = lap("transform", time);

    status = clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof magnitudes, magnitudes, 0, NULL,
                                 NULL);
    check(status, "reading the result");
    lap("fetch the spectrogram", time);

    clReleaseMemObject(roots);
    clReleaseMemObject(output);
    clReleaseMemObject(input);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

/* Compares every value with the transform's definition, evaluated in double precision. */
static void verify(void)
{
    double complex roots[POINTS];
    for (int i = 0; i < POINTS; i++)
        roots[i] = cexp(-2 * M_PI * I * i / POINTS);

    double worst = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        for (int bin = 0; bin < BINS; bin++) {
            double complex sum = 0;
            for (int i = 0; i < POINTS; i++) {
                double hann = 0.5 - 0.5 * creal(roots[i]);
                sum += signal[frame * HOP + i] * hann * roots[i * bin % POINTS];
            }
            double error = fabs(magnitudes[frame][bin] - cabs(sum) * 4 / POINTS);
            if (!(error < 1e-5))
                errx(1, "frame %d, bin %d is off by %g", frame, bin, error);
            worst = fmax(worst, error);
        }
    printf("The result matches the host's: the largest error is %.1e of full scale.\n", worst);
}

/* The loudest value under one dot of a picture with `height` rows of dots, as a step of a scale
 * that spans 50 dB. */
static int loudness(int column, int row, int height, int steps)
{
    float peak = 0;
    for (int frame = column * FRAMES / COLUMNS; frame < (column + 1) * FRAMES / COLUMNS; frame++)
        for (int bin = row * BINS / height; bin < (row + 1) * BINS / height; bin++)
            peak = fmaxf(peak, magnitudes[frame][bin]);
    return fmin(steps - 1, fmax(0, (1 + 20 * log10(peak) / 50) * steps));
}

/* In colour, a character holds two dots. */
static void draw_character(int column, int row, int in_colour)
{
    static const char shades[] = " .:-=+*#%@";
    static const int colours[] = {16, 17, 54, 90, 126, 161, 202, 214, 226, 230};
    enum { STEPS = sizeof colours / sizeof *colours };

    if (in_colour)
        printf("\033[38;5;%d;48;5;%dm▀\033[0m",
               colours[loudness(column, 2 * row + 1, 2 * ROWS, STEPS)],
               colours[loudness(column, 2 * row, 2 * ROWS, STEPS)]);
    else
        putchar(shades[loudness(column, row, ROWS, STEPS)]);
}

static void draw(void)
{
    int in_colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
    for (int row = ROWS - 1; row >= 0; row--) {
        if ((row + 1) % 4 == 0)
            printf("%d kHz |", (row + 1) * RATE / 2 / ROWS / 1000);
        else
            printf("      |");
        for (int column = 0; column < COLUMNS; column++)
            draw_character(column, row, in_colour);
        putchar('\n');
    }
    printf("      0 s%*.1f s\n", COLUMNS - 4, (double)SAMPLES / RATE);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "name the kernel file, spectrogram.cl");
    synthesise();
    offload(argv[1]);
    verify();
    draw();
}
