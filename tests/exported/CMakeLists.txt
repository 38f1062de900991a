# The models that export_tests links with.
add_executable(test_exporter exporter.cpp)
target_link_libraries(test_exporter PRIVATE modelc::modelc)

foreach(model level triangle die line coin apart best)
  modelc_add_model(exported_${model} EXPORTER test_exporter OPTIONS ${model})
  target_link_libraries(export_tests PRIVATE exported_${model})
endforeach()
