# A forest of pillars.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 2}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 4, y: 0, z: 9}
      - !Vector3 {x: 11, y: 0, z: 9}
      - !Vector3 {x: 18, y: 0, z: 9}
      - !Vector3 {x: 25, y: 0, z: 9}
      - !Vector3 {x: 32, y: 0, z: 9}
      - !Vector3 {x: 7, y: 0, z: 16}
      - !Vector3 {x: 14, y: 0, z: 16}
      - !Vector3 {x: 21, y: 0, z: 16}
      - !Vector3 {x: 28, y: 0, z: 16}
      - !Vector3 {x: 35, y: 0, z: 16}
      - !Vector3 {x: 4, y: 0, z: 23}
      - !Vector3 {x: 11, y: 0, z: 23}
      - !Vector3 {x: 18, y: 0, z: 23}
      - !Vector3 {x: 25, y: 0, z: 23}
      - !Vector3 {x: 32, y: 0, z: 23}
      - !Vector3 {x: 7, y: 0, z: 30}
      - !Vector3 {x: 14, y: 0, z: 30}
      - !Vector3 {x: 21, y: 0, z: 30}
      - !Vector3 {x: 28, y: 0, z: 30}
      - !Vector3 {x: 35, y: 0, z: 30}
      rotations: [-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1]
      sizes:
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
      - !Vector3 {x: 2.5, y: 3, z: 2.5}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 37}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
