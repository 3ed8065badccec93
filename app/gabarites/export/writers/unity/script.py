"""The C# script that drives an exported vehicle with the arrow keys."""

import math
from string import Template

from gabarites.export.physics.vehicle import ACCELERATION, STEERING_LOCK

SCRIPT_FILE = "ArrowKeys.cs"  # Unity wants the class's name

_SCRIPT = Template("""\
// Drives the vehicle with the arrow keys, and brakes with the space bar.
using UnityEngine;

// Each exported vehicle has a namespace of its own, so that several can share a project.
namespace $namespace
{
    public class ArrowKeys : MonoBehaviour
    {
        public float acceleration = ${acceleration}f;
        public float braking = 7f;
        public float steeringDegrees = ${degrees}f;
        public float steeringDegreesASecond = 90f;

        // These three lists are in the same order. A ratio is 0 for a wheel that does not steer.
        public WheelCollider[] wheels;
        public Transform[] meshes;
        public float[] steeringRatios;

        float steering;

        void FixedUpdate()
        {
            ReadKeys(out float throttle, out float right, out bool brakes);
            float step = steeringDegreesASecond * Time.fixedDeltaTime;
            steering = Mathf.MoveTowards(steering, right * steeringDegrees, step);
            float massAWheel = GetComponent<Rigidbody>().mass / wheels.Length;
            for (int i = 0; i < wheels.Length; i++)
            {
                WheelCollider wheel = wheels[i];
                wheel.steerAngle = steering * steeringRatios[i];
                wheel.motorTorque = brakes ? 0f : throttle * acceleration * massAWheel * wheel.radius;
                wheel.brakeTorque = brakes ? braking * massAWheel * wheel.radius : 0f;
            }
        }

        void Update()
        {
            for (int i = 0; i < wheels.Length; i++)
            {
                wheels[i].GetWorldPose(out Vector3 position, out Quaternion rotation);
                meshes[i].SetPositionAndRotation(position, rotation);
            }
        }

        static void ReadKeys(out float throttle, out float right, out bool brakes)
        {
#if ENABLE_LEGACY_INPUT_MANAGER || !ENABLE_INPUT_SYSTEM
            throttle = Input.GetAxisRaw("Vertical");
            right = Input.GetAxisRaw("Horizontal");
            brakes = Input.GetKey(KeyCode.Space);
#else
            var keys = UnityEngine.InputSystem.Keyboard.current;
            throttle = keys == null ? 0f : keys.upArrowKey.ReadValue() - keys.downArrowKey.ReadValue();
            right = keys == null ? 0f : keys.rightArrowKey.ReadValue() - keys.leftArrowKey.ReadValue();
            brakes = keys != null && keys.spaceKey.isPressed;
#endif
        }
    }
}
""")


def script_files(guid: str) -> dict[str, bytes]:
    """Write the script, and the .meta file that gives it this GUID."""
    script = _SCRIPT.substitute(
        namespace=f"Vehicle_{guid[:8]}",
        acceleration=f"{ACCELERATION:g}",
        degrees=f"{math.degrees(STEERING_LOCK):g}",
    )
    meta = f"fileFormatVersion: 2\nguid: {guid}\n"
    return {SCRIPT_FILE: script.encode(), f"{SCRIPT_FILE}.meta": meta.encode()}
