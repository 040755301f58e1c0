/* A mock of NVIDIA's management library, for the two GPUs of mock_libcuda.c. Each is half busy. */
#include <string.h>
#include <time.h>

enum { NOT_SUPPORTED = 3 };
struct sample { unsigned long long microseconds, percent; };
static char *uuids[] = {"GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0", "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1"};

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
const char *nvmlErrorString(int code) { return "the mock cannot do that"; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = uuids[index]; return 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) { *device = (void *)uuid; return 0; }
int nvmlDeviceGetUUID(void *device, char *uuid) { strcpy(uuid, device); return 0; }
int nvmlDeviceGetMemoryInfo(void *device, void *memory) { memset(memory, 0, 24); return 0; }
int nvmlDeviceGetName(void) { return NOT_SUPPORTED; }
int nvmlDeviceGetMaxClockInfo(void) { return NOT_SUPPORTED; }
int nvmlDeviceGetEccMode(void) { return NOT_SUPPORTED; }

int nvmlDeviceGetSamples(void *device, int kind, unsigned long long since, int *type, unsigned *count, struct sample *to) {
    *type = 1;
    *count = to ? 1 : 18; /* room for 18 has the monitor ask every second */
    if (to) *to = (struct sample){time(NULL) * 1000000ULL, 50};
    return 0;
}
