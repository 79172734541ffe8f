// Both overloads of AddConfigByArch, and a registry that says what it is given.
#include <op_common/op_host/util/op_arch_helper.h>
#include <stubgen_fake.h>

#include <cstdio>

// The profile has the table of architectures and their SoCs.
static const char *soc_of(NpuArch arch, size_t index) { return stubgen_fake_soc_family(static_cast<int>(arch), index); }

void opbase::ArchConfigHelper::AddConfigByArch(ops::OpAICoreDef &aicore, NpuArch arch, ops::OpAICoreConfig &config) {
    for (size_t n = 0; const char *soc = soc_of(arch, n); n++) aicore.AddConfig(soc, config);
}

void opbase::ArchConfigHelper::AddConfigByArch(ops::OpAICoreDef &aicore, NpuArch arch) {
    for (size_t n = 0; const char *soc = soc_of(arch, n); n++) aicore.AddConfig(soc);
}

ops::OpAICoreDef &ops::OpAICoreDef::AddConfig(const char *soc, OpAICoreConfig &) {
    std::printf("registered %s with its own configuration\n", soc);
    return *this;
}

ops::OpAICoreDef &ops::OpAICoreDef::AddConfig(const char *soc) {
    std::printf("registered %s\n", soc);
    return *this;
}
