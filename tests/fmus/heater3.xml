<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="heater" instantiationToken="{heater}">
  <CoSimulation modelIdentifier="heater" canHandleVariableCommunicationStepSize="true"/>
  <UnitDefinitions><Unit name="W"/><Unit name="degC"/></UnitDefinitions>
  <DefaultExperiment startTime="0" stopTime="60" stepSize="1"/>
  <ModelVariables>
    <Float64 name="power" valueReference="0" causality="input" start="0" min="0" max="60" unit="W"/>
    <Float64 name="block.T" valueReference="1" causality="output" min="10" max="90" unit="degC"/>
    <Float64 name="loss" valueReference="2" causality="parameter" variability="fixed" start="0.5"/>
    <Float64 name="time" valueReference="3" causality="independent"/>
  </ModelVariables>
  <ModelStructure><Output valueReference="1"/><InitialUnknown valueReference="1"/></ModelStructure>
</fmiModelDescription>
