# The models that export_tests links with.
add_executable(test_exporter exporter.cpp)
target_link_libraries(test_exporter PRIVATE modelc::modelc)

foreach(model level triangle die line coin apart best)
  modelc_add_model(exported_${model} EXPORTER test_exporter OPTIONS ${model})
  target_link_libraries(export_tests PRIVATE exported_${model})
endforeach()

modelc_add_model(exported_weighing SOURCE weighing.cpp CLASS exported::Weighing)
modelc_add_model(exported_groups SOURCE groups.cpp)
modelc_add_model(exported_slope SOURCE slope.cpp)
modelc_add_model(exported_walk SOURCE walk.cpp CLASS exported::Walk DATA walk.json OPTIONS --states 32)
target_link_libraries(export_tests PRIVATE exported_weighing exported_groups exported_slope exported_walk)
