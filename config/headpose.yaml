# Every parameter of the node, at its default. Copy the file, and give it as params_file:=FILE.
# `headpose replay` reads the same file. ROS cannot type an empty list, so [""] stands for one.
/**:
  ros__parameters:
    # The estimator of the pose. (gllim, sflpf)
    method: "gllim"
    # The estimator of the label; empty follows method. (gllim, sflpf)
    label_method: ""
    # A GLLiM model file; empty for the shipped one.
    gllim_model: ""
    # An SFLPF model file; empty for the shipped one.
    sflpf_model: ""
    # The most corrections of a fresh box; 0 leaves boxes as given, -1 is the model's own. (-1 to
    # 20)
    box_correction.max_iterations: -1
    # Correction stops when it moves the box by less than this share of its size. (0 to 1)
    box_correction.tolerance: 0.02
    # The nine labels from frontal to down_right, or the grid of the SFLPF model's poses.
    # (directions, grid)
    label_set: "directions"
    # The yaw and pitch at which a face is no longer frontal. (1 to 89)
    label_threshold_deg: 20.0
    # Where boxes come from. auto: built in, unless useful detections are arriving. (auto, topic,
    # builtin, skin)
    detections: "auto"
    # YuNet's ONNX file; empty for HEADPOSE_DETECTOR_MODEL, then the fetched copy.
    detector_model: ""
    # The class ids of faces or people; empty takes every class.
    detection_classes: [""]
    # Incoming detections with a lower score are ignored. (0 to 1)
    detection_min_score: 0.0
    # Multiplies incoming boxes: the image's pixels for each of the detector's. (0.01 to 16384)
    detection_scale_x: 1.0
    # The same for the height; 0 follows detection_scale_x. (0 to 16384)
    detection_scale_y: 0.0
    # Where the crop that the detector saw begins in the image, in pixels from the left. (-16384 to
    # 16384)
    detection_offset_x: 0.0
    # The same from the top. (-16384 to 16384)
    detection_offset_y: 0.0
    # Name faces by the ids of incoming detections, if those tell people apart.
    keep_detection_ids: false
    # raw uses CameraInfo's K and D, rectified its P; auto goes by the image topic's name. (auto,
    # raw, rectified)
    intrinsics: "auto"
    # Which face the single-face outputs describe. (nearest, attending, central)
    primary: "nearest"
    # The TF frame in which tracks are kept while the camera moves.
    fixed_frame: ""
    # The TF frame that counts as the robot; empty for the lens.
    robot_frame: ""
    # What people may look at, each as FRAME, NAME=FRAME or NAME=FRAME:X,Y,Z in metres.
    attention.targets: [""]
    # How long the built-in detector takes to find a new face; under 40 px, four times that. (0 to
    # 10)
    detector_period_s: 0.4
    # The narrowest face that it looks for; 0 is 20 px in 640x480, and 32 px from 720p up. (0 to
    # 4096)
    min_face_px: 0
    # A box with a lower face score is not a face, and gets no pose. (0 to 1)
    min_face_score: 0.5
    # The most faces tracked at once; of new ones, the largest are taken. (1 to 256)
    max_faces: 100
    # Face ids are this and a counter; empty is random for each live start, and f elsewhere. Fixed
    # while the node is active.
    id_prefix: ""
    # Strength of the temporal filter: 0 is off, more is steadier and slower. (0 to 10)
    smoothing: 1.0
    # How far past a label's border a head must turn to lose that label. (0 to 20)
    label_hysteresis_deg: 3.0
    # The clockwise turn that makes the image upright, for a camera on its side or its head. (0, 90,
    # 180, 270)
    image_rotation_deg: 0
    # The image is a mirror image, as in a selfie view.
    mirrored: false
    # The field of view along the image's longer side, if there is no usable CameraInfo. (5 to 170)
    field_of_view_deg: 60.0
    # A head looks at what lies within this angle of its direction. (1 to 90)
    attention.cone_deg: 20.0
    # How long a look must last to count as attention, and a look away to end it. (0 to 60)
    attention.dwell_s: 0.3
    # How wide the robot, faces and targets are taken to be, for looks_at. (0.01 to 10)
    attention.target_size_m: 0.3
    # Nobody attends to what is farther away than this. (0.1 to 1000)
    attention.max_distance_m: 5.0
    # Configure and activate without a lifecycle manager. Fixed while the node is active.
    autostart: true
    # read takes faces from another ROS4HRI detector; provide stands in for that detector. Fixed
    # while the node is active. (none, read, provide)
    ros4hri: "none"
    # Publish the frames face_<id> and gaze_<id>.
    publish_tf: true
    # Put before those frames' names; empty is headpose_ when the ids are another node's.
    tf_prefix: ""
    # Later faces reuse the frames of those who have left, since tf2 forgets none; 0 is never. (0 to
    # 1e+06)
    tf_max_faces: 16
    # After this long with no image, the node reports that nobody is in view. (0.05 to 3600)
    stale_timeout_s: 1.0
    # The image subscription's reliability; auto matches the camera. (auto, reliable, best_effort)
    image_reliability: "auto"
    # Take distances from aligned depth, if there is any.
    use_depth: true
    # How many images may wait; with 1 the newest always wins. (1 to 1000)
    image_queue: 1
