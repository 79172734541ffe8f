// The code under test: an operator's definition.
#include <op_common/op_host/util/op_arch_helper.h>

class Scale : public ops::OpDef {
public:
    Scale() : OpDef("Scale") {
        ops::OpAICoreConfig config;
        opbase::ArchConfigHelper::AddConfigByArch(AICore(), NpuArch::DAV_2201, config);
        opbase::ArchConfigHelper::AddConfigByArch(AICore(), NpuArch::DAV_3510);
        opbase::ArchConfigHelper::AddConfigByArch(AICore(), NpuArch::DAV_5102);  // not in the table
    }
};

int main() { Scale(); }
