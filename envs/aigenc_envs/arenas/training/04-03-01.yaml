# Scattered death zones.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 10, y: 0, z: 12}
      - !Vector3 {x: 28, y: 0, z: 14}
      - !Vector3 {x: 20, y: 0, z: 25}
      rotations: [-1, -1, -1]
      sizes:
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 36}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 3}
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: -1, y: 0, z: 12}
      - !Vector3 {x: -1, y: 0, z: 20}
      - !Vector3 {x: -1, y: 0, z: 28}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 5, y: 0, z: 3}
      - !Vector3 {x: 5, y: 0, z: 3}
      - !Vector3 {x: 5, y: 0, z: 3}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 36}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
