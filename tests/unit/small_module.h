#pragma once

#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

/// SPIR-V that is whole as far as the driver checks it, with one 32-bit specialization constant of id 7.
struct SmallModule {
    SmallModule() {
        add(spv::OpMemoryModel, {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
        add(spv::OpDecorate, {2, spv::DecorationSpecId, 7});
        add(spv::OpTypeInt, {1, 32, 0});
        add(spv::OpSpecConstant, {1, 2, 100});
        constantAt = words.size() - 1;
        add(spv::OpFunction, {1, 3, 0, 4});
        add(spv::OpFunctionEnd, {});
    }

    void add(spv::Op opcode, std::initializer_list<uint32_t> operands) {
        words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | opcode);
        words.insert(words.end(), operands);
    }

    std::string_view bytes() const {
        return {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t)};
    }

    std::vector<uint32_t> words{spv::MagicNumber, 0x10200, 0, 10, 0};
    size_t constantAt = 0;
};
