// A strided view of device memory, and a queued copy from one view to another.
#pragma once

#include <acl/acl.h>
#include <stubgen_fake.h>

#include <cstring>
#include <vector>

struct View {
    char *data;
    aclDataType type;
    std::vector<int64_t> shape, strides;  // strides count elements

    int64_t element_size() const { return aclDataTypeSize(type); }

    void narrow(size_t dimension, int64_t start, int64_t length, int64_t step = 1) {
        data += start * strides[dimension] * element_size();
        shape[dimension] = length;
        strides[dimension] *= step;
    }
};

using Move = void (*)(const View &from, const char *source, const View &to, char *target);

inline void copy_element(const View &from, const char *source, const View &, char *target) {
    std::memcpy(target, source, from.element_size());
}

// The copy runs when something waits for the stream, as a kernel would.
inline int launch_copy(aclrtStream stream, const View &from, const View &to, Move move) {
    struct Job {
        View from, to;
        Move move;

        void run(size_t dimension, const char *source, char *target) const {
            if (dimension == from.shape.size()) return move(from, source, to, target);
            for (int64_t n = 0; n < from.shape[dimension]; n++)
                run(dimension + 1, source + n * from.strides[dimension] * from.element_size(),
                    target + n * to.strides[dimension] * to.element_size());
        }
    };
    auto run = [](void *data) {
        const Job &job = *static_cast<Job *>(data);
        job.run(0, job.from.data, job.to.data);
        return 0;
    };
    return stubgen_fake_launch(stream, run, new Job{from, to, move}, [](void *job) { delete static_cast<Job *>(job); });
}
