# Builds one of the folders beside this file as a message package, for the tests alone.
# The definitions have upstream's fields, and so its type hashes. `./run` copies this file,
# the folder (as msg/) and package.xml.in (as package.xml) to a scratch folder and builds there.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB definitions RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
