#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {
namespace {

using Category = zes_ras_error_category_exp_t;

Category requireCategory(const ErrorSet &set, Category category, ze_result_t lacking) {
    if (std::ranges::count(set.sensor().categories(), category) == 0)
        fail(lacking, "the error set does not count category {}", static_cast<int>(category));
    return category;
}

} // namespace

void zesDeviceEnumRasErrorSets(Device &device, uint32_t &count, zes_ras_handle_t *sets) {
    enumerateHandles(count, sets, device.domain<ErrorSet>(&backend::Monitor::findErrorCounters));
}

void zesRasGetProperties(ErrorSet &set, zes_ras_properties_t &properties) {
    fillOutput(properties, set.sensor().properties());
}

void zesRasGetState(ErrorSet &set, ze_bool_t clear, zes_ras_state_t &state) {
    zes_ras_state_t counted{};
    // The first categories are numbered alike in both enumerations. The later ones are all outside the cores.
    for (const Category category : set.sensor().categories())
        counted.category[category < ZES_MAX_RAS_ERROR_CATEGORY_COUNT
                             ? category
                             : ZES_RAS_ERROR_CATEGORY_EXP_NON_COMPUTE_ERRORS] += set.sensor().count(category);
    for (const Category category : clear != 0 ? set.sensor().categories() : std::vector<Category>{})
        set.sensor().clear(category);
    fillOutput(state, counted);
}

void zesRasGetStateExp(ErrorSet &set, uint32_t &count, zes_ras_state_exp_t *states) {
    enumerate(count, states, set.sensor().categories(), [&](zes_ras_state_exp_t &slot, Category category) {
        slot = {category, set.sensor().count(category)};
    });
}

void zesRasClearStateExp(ErrorSet &set, zes_ras_error_category_exp_t category) {
    set.sensor().clear(requireCategory(set, category, ZE_RESULT_ERROR_NOT_AVAILABLE));
}

void zesRasGetSupportedCategoriesExp(ErrorSet &set, uint32_t &count,
                                     zes_ras_error_category_exp_t *categories) {
    enumerateValues(count, categories, set.sensor().categories());
}

void zesRasGetStateExp2(ErrorSet &set, uint32_t count, const zes_ras_error_category_exp_t *categories,
                        zes_ras_state_exp2_t *states) {
    for (uint32_t i = 0; i < count; ++i)
        states[i].errorCounter =
            set.sensor().count(requireCategory(set, categories[i],
                                               categories[i] > ZES_RAS_ERROR_CATEGORY_EXP_SOC_INTERNAL_ERRORS
                                                   ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                                                   : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE));
}

} // namespace nadir::sysman
