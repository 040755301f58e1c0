/* A mock of NVIDIA's driver with GPUS devices. With GPUS=0 it acts as the CUDA toolkit's stub does. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void *nothing(void *unused) { return unused; }

/* Like the real one, it needs the base's libpthread and libdl. */
int cuInit(unsigned flags) {
    pthread_t thread;
    if (GPUS == 0) return 34;
    return pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL) || !dlopen(NULL, RTLD_LAZY);
}
int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cuDeviceGetCount(int *count) { *count = GPUS; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Mock GPU"); return 0; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, 0xa0 + device, 16); return 0; }
int cuDeviceGetPCIBusId(char *id, int size, int device) { snprintf(id, size, "0000:0%d:00.0", device); return 0; }
int cuDeviceComputeCapability(int *major, int *minor, int device) { *major = 8; *minor = 0; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)16 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 1; return 0; }
