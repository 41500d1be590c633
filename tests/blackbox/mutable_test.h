// A fixture for tests of mutable command lists.
#pragma once

#include "command_test.h"

#include <cstring>

/// A chain of descriptors for zeCommandListUpdateMutableCommandsExp, in the order in which they are added.
class Updates {
public:
    Updates() = default;
    Updates(const Updates &) = delete;
    Updates &operator=(const Updates &) = delete;
    ~Updates() = default;

    template <class T>
    Updates &argument(uint64_t id, uint32_t index, T value) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is passed as any other value is.
        return argument(id, index, sizeof(T), keep(value));
    }
    Updates &argument(uint64_t id, uint32_t index, size_t size, const void *value) {
        return add(ze_mutable_kernel_argument_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
                                                         nullptr, id, index, size, value});
    }
    Updates &groupCount(uint64_t id, Extent count) {
        return add(ze_mutable_group_count_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, nullptr,
                                                     id,
                                                     keep(ze_group_count_t{count[0], count[1], count[2]})});
    }
    Updates &groupSize(uint64_t id, Extent size) {
        return add(ze_mutable_group_size_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, nullptr,
                                                    id, size[0], size[1], size[2]});
    }
    Updates &offset(uint64_t id, Extent offset) {
        return add(ze_mutable_global_offset_exp_desc_t{ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC,
                                                       nullptr, id, offset[0], offset[1], offset[2]});
    }

    template <class Descriptor>
    Updates &add(const Descriptor &descriptor) {
        Descriptor *added = keep(descriptor);
        *std::exchange(end_, &added->pNext) = added;
        return *this;
    }
    Updates &closeIntoCycle() {
        *end_ = head_.pNext;
        return *this;
    }
    Updates &setFlags(uint32_t flags) {
        head_.flags = flags;
        return *this;
    }

    ze_result_t applyTo(ze_command_list_handle_t list) const {
        return zeCommandListUpdateMutableCommandsExp(list, &head_);
    }

private:
    template <class T>
    T *keep(const T &value) {
        return static_cast<T *>(kept_.emplace_back(std::make_shared<T>(value)).get());
    }

    ze_mutable_commands_exp_desc_t head_{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC};
    const void **end_ = &head_.pNext;
    std::vector<std::shared_ptr<void>> kept_;
};

class MutableTest : public CommandTest {
protected:
    Owned<List> createMutableList() const {
        const ze_mutable_command_list_exp_desc_t extension{
            .stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
        const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          .pNext = &extension,
                                          .commandQueueGroupOrdinal = ordinal(Group::Compute)};
        Owned<List> created(zeCommandListDestroy);
        CHECK(zeCommandListCreate(context, device, &desc, created.address()));
        return created;
    }

    static uint64_t nextId(List of, ze_mutable_command_exp_flags_t flags = 0) {
        const ze_mutable_command_id_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, nullptr,
                                                    flags};
        uint64_t id = 0;
        CHECK(zeCommandListGetNextCommandIdExp(of, &desc, &id));
        return id;
    }

    /// For a launch in `list` that may be switched to these kernels.
    uint64_t nextIdWith(std::vector<ze_kernel_handle_t> kernels) const {
        const ze_mutable_command_id_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, nullptr,
                                                    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION |
                                                        ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT};
        uint64_t id = 0;
        CHECK(zeCommandListGetNextCommandIdWithKernelsExp(list, &desc, static_cast<uint32_t>(kernels.size()),
                                                          kernels.data(), &id));
        return id;
    }

    uint64_t record(ze_kernel_handle_t kernel, ze_mutable_command_exp_flags_t flags = 0) const {
        const uint64_t id = nextId(list, flags);
        launch(list, kernel);
        return id;
    }

    void update(const Updates &updates) const { CHECK(updates.applyTo(list)); }

    ze_result_t switchKernel(uint64_t id, ze_kernel_handle_t kernel) const {
        return zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &kernel);
    }

    /// Closes `list`, and submits it to `runner`.
    void start() const {
        CHECK(zeCommandListClose(list));
        appendList(runner, list);
    }

    void execute() const {
        start();
        finish(runner);
    }

    const Owned<List> list = createMutableList();
    List runner = newList();
};
