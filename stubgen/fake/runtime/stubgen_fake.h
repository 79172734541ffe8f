/* What an override can ask of stubgen's fake runtime. Valid as C and C++, and needs no CANN header.
 * A function that returns a status gives 0, or else prints one line and gives CANN's error code. */
#ifndef STUBGEN_FAKE_H
#define STUBGEN_FAKE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Queues run(data) on an aclrtStream (null: the default one). It runs in order, once something waits for it, and a
 * result other than 0 is what the stream's synchronize returns. release(data), unless null, is called exactly once:
 * after run, or in its place if the work is refused or dropped. */
int stubgen_fake_launch(void *stream, int (*run)(void *data), void *data, void (*release)(void *data));

/* A status: 0 if all of the range is inside one live block of device memory. */
int stubgen_fake_check_device_memory(const void *address, size_t size);

/* Reading aclnn's arguments. The pointers that these give are valid until the object is changed or destroyed. */

struct aclTensor;
struct aclScalar;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclTensorList;
struct aclScalarList;

/* Element (i, j, ...) is at data + (offset + i * strides[0] + j * strides[1] + ...) * element_size. */
typedef struct stubgen_fake_tensor {
    void *data;
    int type;   /* an aclDataType */
    int format; /* an aclFormat */
    size_t element_size;
    size_t rank;
    const int64_t *shape;
    const int64_t *strides;
    int64_t offset;
} stubgen_fake_tensor;

int stubgen_fake_read_tensor(const struct aclTensor *tensor, stubgen_fake_tensor *view);
int stubgen_fake_read_scalar(const struct aclScalar *scalar, const void **value, int *type);
int stubgen_fake_read_ints(const struct aclIntArray *array, const int64_t **values, size_t *count);
int stubgen_fake_read_floats(const struct aclFloatArray *array, const float **values, size_t *count);
int stubgen_fake_read_bools(const struct aclBoolArray *array, const uint8_t **values, size_t *count);
int stubgen_fake_read_tensors(const struct aclTensorList *list, const struct aclTensor *const **values, size_t *count);
int stubgen_fake_read_scalars(const struct aclScalarList *list, const struct aclScalar *const **values, size_t *count);

/* A status: 0 if every element of the view is in live device memory. */
int stubgen_fake_check_tensor_memory(const stubgen_fake_tensor *view);

/* The NPU architecture of STUBGEN_SOC, such as 2201; 0 if the variables are bad. */
int stubgen_fake_architecture(void);

/* An architecture's SoC families, such as "ascend910b", counting from 0; null after the last. */
const char *stubgen_fake_soc_family(int architecture, size_t index);

/* Fails as the runtime does: prints one line, keeps it for aclGetRecentErrMsg, and returns code. */
int stubgen_fake_fail(const char *function, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Only keeps the text for this thread's aclGetRecentErrMsg. */
void stubgen_fake_set_message(const char *text);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
