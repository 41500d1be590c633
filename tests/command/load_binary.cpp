// load_binary FILE: loads a native binary on the first device, and prints its kernels' names.

#include "zello_common.h"

int main(int, char **values) try {
    const zello::Session session;
    const std::string bytes =
        (std::ostringstream() << std::ifstream(values[1], std::ios::binary).rdbuf()).str();
    const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .format = ZE_MODULE_FORMAT_NATIVE,
                                .inputSize = bytes.size(),
                                .pInputModule = reinterpret_cast<const uint8_t *>(bytes.data())};
    zello::Owned module(zeModuleDestroy);
    CHECK(zeModuleCreate(session.context, session.device, &desc, module.address(), nullptr));
    for (const char *name : zello::enumerate(zeModuleGetKernelNames, +module))
        std::cout << name << '\n';
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
