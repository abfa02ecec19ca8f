std_msgs/Header header
string sender
string receiver
