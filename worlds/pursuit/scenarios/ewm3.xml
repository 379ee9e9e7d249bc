<?xml version="1.0"?>
<!-- Rocks stand in the way, and the basic model runs into them and scrapes along. -->
<world xmlns="http://perceptualscience.rutgers.edu/flocking" width="600" height="400" time="40">
  <runner x="420" y="200" speed="0"/>
  <rock x="280" y="160" size="40"/>
  <rock x="280" y="200" size="40"/>
  <rock x="280" y="240" size="40"/>
  <model-predator x="140" y="190" debug="true"/>
</world>
