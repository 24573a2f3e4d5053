ergon_folder(formulas)
target_link_libraries(ergon_formulas PUBLIC ergon_messages)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
target_link_libraries(ergon_formulas PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

find_package(Boost 1.74 REQUIRED)
target_include_directories(ergon_formulas SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
