<?xml version="1.0"?>
<!-- The prey runs away, and the extended model goes round the torus to meet it. -->
<world xmlns="http://perceptualscience.rutgers.edu/flocking" width="600" height="400" time="40">
  <runner x="300" y="200" heading="0" speed="5"/>
  <model-predator x="100" y="200" debug="true" with-extensions="true"/>
</world>
