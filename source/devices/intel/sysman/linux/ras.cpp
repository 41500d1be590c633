// Hardware errors, from the kernel's drm-ras netlink family. It answers only those with CAP_NET_ADMIN.

#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/linux/generic_netlink.h"

#include <drm_ras.h>

#include <array>

namespace nadir::intel {
namespace {

using Attributes = os::GenericNetlink::Attributes;
using Category = zes_ras_error_category_exp_t;

constexpr auto categoriesByName = std::to_array<std::pair<std::string_view, Category>>({
    {"core-compute", ZES_RAS_ERROR_CATEGORY_EXP_COMPUTE_ERRORS},
    {"soc-internal", ZES_RAS_ERROR_CATEGORY_EXP_SOC_INTERNAL_ERRORS},
    {"device-memory", ZES_RAS_ERROR_CATEGORY_EXP_MEMORY_ERRORS},
    {"pcie", ZES_RAS_ERROR_CATEGORY_EXP_PCIE_ERRORS},
    {"fabric", ZES_RAS_ERROR_CATEGORY_EXP_FABRIC_ERRORS},
});

class ErrorNode final : public backend::ErrorCounters {
public:
    ErrorNode(std::shared_ptr<os::GenericNetlink> kernel, zes_ras_error_type_t type, uint32_t node)
        : kernel_(std::move(kernel)), type_(type), node_(node) {
        for (const Attributes &counter :
             kernel_->request(DRM_RAS_CMD_GET_ERROR_COUNTER,
                              Attributes().set(DRM_RAS_A_ERROR_COUNTER_ATTRS_NODE_ID, node), true))
            for (const auto &[name, category] : categoriesByName)
                if (name == counter.name(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_NAME))
                    ids_[category] = counter.number(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_ID);
    }

    zes_ras_properties_t properties() const override { return {.type = type_}; }

    std::vector<Category> categories() const override {
        std::vector<Category> all;
        all.reserve(ids_.size());
        for (const auto &[category, id] : ids_)
            all.push_back(category);
        return all;
    }

    uint64_t count(Category category) override {
        return kernel_->request(DRM_RAS_CMD_GET_ERROR_COUNTER, select(category))
            .at(0)
            .number(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_VALUE);
    }

    void clear(Category category) override {
        kernel_->request(DRM_RAS_CMD_CLEAR_ERROR_COUNTER, select(category));
    }

private:
    Attributes select(Category category) const {
        return Attributes()
            .set(DRM_RAS_A_ERROR_COUNTER_ATTRS_NODE_ID, node_)
            .set(DRM_RAS_A_ERROR_COUNTER_ATTRS_ERROR_ID, ids_.at(category));
    }

    std::shared_ptr<os::GenericNetlink> kernel_;
    zes_ras_error_type_t type_;
    uint32_t node_;
    std::map<Category, uint32_t> ids_;
};

/// Stands for a set that the kernel will not show to this user. A monitor takes a failed listing for a broken
/// device.
class RefusedErrors final : public backend::ErrorCounters {
public:
    RefusedErrors(zes_ras_error_type_t type, std::string reason) : type_(type), reason_(std::move(reason)) {}

    zes_ras_properties_t properties() const override { return {.type = type_}; }
    std::vector<Category> categories() const override { refuse(); }
    uint64_t count(Category) override { refuse(); }
    void clear(Category) override { refuse(); }

private:
    [[noreturn]] void refuse() const { fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "{}", reason_); }

    zes_ras_error_type_t type_;
    std::string reason_;
};

} // namespace

Sensors<backend::ErrorCounters> findErrorCounters(Card &card) {
    Sensors<backend::ErrorCounters> sets;
    std::shared_ptr<os::GenericNetlink> kernel;
    std::vector<Attributes> nodes;
    try {
        kernel = std::make_shared<os::GenericNetlink>(DRM_RAS_FAMILY_NAME);
        nodes = kernel->request(DRM_RAS_CMD_LIST_NODES, {}, true);
    } catch (const Error &error) {
        rethrowIfExhausted(error);
        // A refusal says nothing of this card, and only those with error correction are known to count.
        const Generation *generation = card.hardware().product.generation;
        if (error.code() == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS && kernel && generation != nullptr &&
            generation->ecc)
            for (const auto type : {ZES_RAS_ERROR_TYPE_CORRECTABLE, ZES_RAS_ERROR_TYPE_UNCORRECTABLE})
                sets.push_back(std::make_unique<RefusedErrors>(type, error.what()));
    }
    for (const Attributes &node : nodes) {
        const std::string severity = node.name(DRM_RAS_A_NODE_ATTRS_NODE_NAME);
        if (node.name(DRM_RAS_A_NODE_ATTRS_DEVICE_NAME) == card.slot() &&
            severity.ends_with("correctable-errors"))
            sets.push_back(std::make_unique<ErrorNode>(kernel,
                                                       severity.starts_with("un")
                                                           ? ZES_RAS_ERROR_TYPE_UNCORRECTABLE
                                                           : ZES_RAS_ERROR_TYPE_CORRECTABLE,
                                                       node.number(DRM_RAS_A_NODE_ATTRS_NODE_ID)));
    }
    return sets;
}

} // namespace nadir::intel
