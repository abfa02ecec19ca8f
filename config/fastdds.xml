<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS with room for whole images. Its default shared-memory segment of 512 kB is smaller
  than one 640x480 frame. Set this for the camera's process and for the node:

    export FASTRTPS_DEFAULT_PROFILES_FILE=$(ros2 pkg prefix headpose_ros)/share/headpose_ros/config/fastdds.xml

  UDP stays on, so other hosts are still reached. On Humble that holds despite ROS_LOCALHOST_ONLY.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
